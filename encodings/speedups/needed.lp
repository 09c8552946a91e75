% Prune histories that are plainly not minimal. A run is a row of Boolean points with no surprise
% between them. Flipping a whole run removes the surprises at its ends, so something must need it.
% Points have numbers of their own here, and a negative one has a known value.
% Input:  stretch(V,T,U)      a default links T to U
%         member(C,V,T,X,K)   clause C has this literal, on chain K of points, or on none if K < 0
%         needed(T)           take T as needed, whatever its value
% Never use this with an extension, whose constraints may need a run too.
#defined stretch/3. #defined member/5.

% Define. A run is needed by a clause that no other chain satisfies, or by a known point next to it.
same(T,U) :- stretch(V,T,U), not surprise(V,0,T,U), not surprise(V,1,T,U).
needed(T) :- member(C,V,T,X,K), K >= 0, holds(V,T,X), not holds(W,U,Y) : member(C,W,U,Y,J), J != K.
needed(U) :- same(T,U), T < 0.
needed(T) :- same(T,U), U < 0.

% Looking each way in turn keeps the program tight.
earlier(T) :- needed(T).
earlier(U) :- earlier(T), same(T,U), U >= 0.
later(T) :- needed(T).
later(T) :- later(U), same(T,U), T >= 0.

% Test
:- stretch(_,T,U), P = (T;U), P >= 0, not same(T,U), not earlier(P), not later(P).
