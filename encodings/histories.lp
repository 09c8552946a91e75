% The timed models of a scenario, one per answer set, on its relevant times alone. Definitions are
% those of Dupin de Saint-Cyr and Lang, "Reasoning about unpredicted change and explicit time".
% Input:  point(V,T)        T is a relevant time of the variable V (Definition 10)
%         value(V,X)        V can have the value X; a Boolean has `true` and `false`
%         clause(C)         C is a clause of the scenario (Definition 1), and holds if a literal does
%         literal(C,V,T,X)  C has the literal "V has the value X at T"
% Output: holds(V,T,X)      V has the value X at T
%         satisfied(C)      one of the literals of C holds
#defined point/2. #defined value/2. #defined clause/1. #defined literal/4.

% Generate: one value for each point.
{ holds(V,T,X) : value(V,X) } = 1 :- point(V,T).

% Define
satisfied(C) :- literal(C,V,T,X), holds(V,T,X).

% Test
:- clause(C), not satisfied(C).
