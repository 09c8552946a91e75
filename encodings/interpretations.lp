% Sets of hypotheses that hold together. With clauses.lp and minimal.lp, the maximal ones.
% Input:  _hypothesis(H)  variable H is true when that hypothesis is chosen; its claims are clauses
%         _conflict(H,G)  H and G exclude each other
%         _eager(H)       nothing but a conflict can keep H out
% Output: _in(H)          H is left out
#defined _hypothesis/1. #defined _conflict/2. #defined _eager/1.

% Define
_in(H) :- _hypothesis(H), not _true(H).
_opposed(H) :- _conflict(H,G), _true(G).
_opposed(G) :- _conflict(H,G), _true(H).

% Test. Where every hypothesis is eager, the second line is all that maximality takes.
:- _conflict(H,G), _true(H), _true(G).
:- _eager(H), _in(H), not _opposed(H).
