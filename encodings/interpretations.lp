% The interpretations of one level, one per answer set: the maximal consistent sets of hypotheses
% of Levitt, "Probabilistic Conflict Resolution in Hierarchical Hypothesis Spaces". Claims are about
% a timed model, which histories.lp supplies.
% Input:  hypothesis(H)     H is a hypothesis of the level
%         at_most_one(N,H)  H is in the group N, whose members exclude each other
%         conflict(H,G)     H and G exclude each other
%         pairwise          spell out each group as conflicts, for other rules to read
%         claim(H,C)        C has the literals of a clause that holds if H does
% Output: chosen(H)         H is in the interpretation
% Run:    reasoner facts figure1.scn > facts.lp, and then the command at the top of that file
#defined hypothesis/1. #defined at_most_one/2. #defined pairwise/0. #defined claim/2.

% Generate
{ chosen(H) } :- hypothesis(H).

% Define
conflict(H,G) :- pairwise, at_most_one(N,H), at_most_one(N,G), H != G.

% Test
:- at_most_one(N,_), 2 { chosen(H) : at_most_one(N,H) }.
:- conflict(H,G), chosen(H), chosen(G).
:- claim(H,C), chosen(H), not satisfied(C).

% Maximise: this rests on `--heuristic=Domain --enum-mode=domRec`; without it, every consistent set
% appears.
left_out(H) :- hypothesis(H), not chosen(H).
#heuristic left_out(H). [1,false]

#show chosen/1.
