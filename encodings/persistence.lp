% With histories.lp, the candidates of a scenario, one per answer set (Definition 12).
% Input:  next(V,T,U)           U is the relevant time of V that follows T
% Output: surprise(V,X,T,U)     V had the value X at T, and no longer at U
% Run:    reasoner facts cats.scn > facts.lp, and then the command at the top of that file
#defined next/3.

% Define: PERS has the axiom [T] V = X -> [U] V = X for each value (Definition 11), and a surprise
% is an axiom that fails (Definition 3).
persistence(V,X,T,U) :- next(V,T,U), value(V,X).
surprise(V,X,T,U) :- persistence(V,X,T,U), holds(V,T,X), not holds(V,U,X).

% Minimise: the axioms that hold are to be a maximal consistent subset, as in MaxCons. That rests on
% this line and `--heuristic=Domain --enum-mode=domRec`; without those, every history appears.
#heuristic surprise(V,X,T,U). [1,false]

#show surprise/4.
