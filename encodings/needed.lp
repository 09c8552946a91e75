% Prune histories that are plainly not minimal. A run is a stretch of links without a change.
% Flipping a whole run removes the changes at its ends, so something must hold each such run.
% Input:  as for clauses.lp and surprises.lp
%         _support(C,L,K) clause C has the literal L, on chain K of links, or on none if K = 0
%         _held(V)        take V as held, whatever its value
% Never use this with an extension, whose constraints may hold a run too.
#defined _link/4. #defined _support/3. #defined _held/1.

% Define. A run is held by a clause that no other chain satisfies, or by a constant next to it.
_same(|X|,|Y|) :- _link(F,R,X,Y), not _in(F), not _in(R).
_held(|L|) :- _support(C,L,K), K > 0, _true(L), _true(-M) : _support(C,M,J), J != K.
_held(V) :- _same(1,V).
_held(V) :- _same(V,1).
_held(1).

% Looking each way in turn keeps the program tight.
_earlier(V) :- _held(V).
_earlier(Y) :- _earlier(X), _same(X,Y), X > 1, Y > 1.
_later(V) :- _held(V).
_later(X) :- _later(Y), _same(X,Y), X > 1, Y > 1.

% Test
:- _link(_,_,X,Y), V = (|X|;|Y|), not _same(|X|,|Y|), not _earlier(V), not _later(V).
