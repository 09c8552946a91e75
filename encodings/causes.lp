% With persistence.lp: a change that an action or a `caused` rule accounts for is no surprise.
% Input:  causable(V,T,U)   in place of next/3, where one of them may
%         effect(V,T,X,C)   an outcome of an action at T sets V to X if C is satisfied
%         rule(V,U,C)       a rule fixes V at U if C is satisfied
% Output: surprise(V,X,T,U)
% That they take effect is for the clauses of histories.lp to say.
#defined causable/3. #defined effect/4. #defined rule/3.

% Define: the value that ought to persist is the one that an outcome set, or else the one at T.
set(V,T,X) :- effect(V,T,X,C), satisfied(C).
expected(V,T,X) :- set(V,T,X).
expected(V,T,X) :- causable(V,T,_), holds(V,T,X), not set(V,T,_).
ruled(V,U) :- rule(V,U,C), satisfied(C).

surprise(V,X,T,U) :- causable(V,T,U), expected(V,T,X), not holds(V,U,X), not ruled(V,U).
