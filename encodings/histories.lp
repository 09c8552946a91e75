% The timed models of a scenario, one per answer set, on its relevant times alone. Definitions are
% those of Dupin de Saint-Cyr and Lang, "Reasoning about unpredicted change and explicit time".
% Input:  point(V,T)        T is a relevant time of the variable V (Definition 10)
%         value(V,X)        V can have the value X; a Boolean has `true` and `false`
%         clause(C)         C is a clause of the scenario (Definition 1), and holds if a literal does
%         literal(C,V,T,X)  C has the literal "V has the value X at T"
%         formula(F)        F names a subformula; clauses tie it to what it stands for
%         literal(C,F,B)    C has the literal "F is B", which is `true` or `false`
% Output: holds(V,T,X)      V has the value X at T
%         holds(V,T)        V is true at T
%         satisfied(C)      one of the literals of C holds
#defined point/2. #defined value/2. #defined clause/1.
#defined literal/4. #defined formula/1. #defined literal/3.

% Generate: one value for each point, and one for each subformula.
{ holds(V,T,X) : value(V,X) } = 1 :- point(V,T).
{ true(F) } :- formula(F).

% Define
holds(V,T) :- holds(V,T,true).
satisfied(C) :- literal(C,V,T,X), holds(V,T,X).
satisfied(C) :- literal(C,F,true), true(F).
satisfied(C) :- literal(C,F,false), not true(F).

% Test
:- clause(C), not satisfied(C).
