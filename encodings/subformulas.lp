% Names for subformulas, so that a formula of any depth is a few short clauses of histories.lp.
% Input:  formula(F)      F names a subformula; clauses tie it to what it stands for
%         literal(C,F,B)  C has the literal "F is B", which is `true` or `false`
% Output: true(F)         the subformula holds
%         holds(V,T)      the Boolean variable V is true at T
#defined formula/1. #defined literal/3.

{ true(F) } :- formula(F).
satisfied(C) :- literal(C,F,true), true(F).
satisfied(C) :- literal(C,F,false), not true(F).

holds(V,T) :- holds(V,T,true).
