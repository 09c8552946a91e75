% The persistence axioms that a history breaks. With clauses.lp and minimal.lp, the candidates:
% the complements of the maximal subsets of PERS that are consistent with the scenario.
% Input:  _link(F,R,X,Y)  X and Y are one variable at two consecutive relevant times. An unreliable
%                         observation Y is a link too, from the constant X = 1
% Output: _in(F)          it falls: X -> Y is broken
%         _in(R)          it rises: ~X -> ~Y is broken
#defined _link/4.

_in(F) :- _link(F,_,X,Y), _true(X), _true(-Y).
_in(R) :- _link(_,R,X,Y), _true(-X), _true(Y).
