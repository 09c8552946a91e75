% The subset-minimal sets of changes under which some history satisfies the clauses.
% Input:  literal(C,P,V)  clause C is satisfied when point P has the value V, 0 or 1
%         step(S,P,Q)     S joins the consecutive points P and Q of one fluent
% Output: S               the value falls across step S, or for ~S, rises
% Run:    python -m clingo 0 --heuristic=Domain --enum-mode=domRec domrec.lp facts.lp
% Generate
{ holds(P) } :- literal(_,P,_).
% Define
change(S) :- step(S,P,Q), holds(P), not holds(Q).
change(~S) :- step(S,P,Q), not holds(P), holds(Q).
% Test
:- literal(C,_,_), not holds(P) : literal(C,P,1); holds(P) : literal(C,P,0).
#heuristic change(S). [1,false]
#show.
#show S : change(S).
