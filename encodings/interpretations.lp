% The interpretations of one level, one per answer set: the maximal consistent sets of hypotheses
% of Levitt, "Probabilistic Conflict Resolution in Hierarchical Hypothesis Spaces". Claims are about
% a timed model, which histories.lp supplies.
% Input:  hypothesis(H)  H is a hypothesis of the level
%         conflict(H,G)  H and G exclude each other
%         claim(H,C)     C has the literals of a clause that holds if H does
% Output: chosen(H)      H is in the interpretation
% Run:    reasoner facts figure1.scn > facts.lp, and then the command at the top of that file
#defined hypothesis/1. #defined conflict/2. #defined claim/2.

% Generate
{ chosen(H) } :- hypothesis(H).

% Test
:- conflict(H,G), chosen(H), chosen(G).
:- claim(H,C), chosen(H), not satisfied(C).

% Maximise: this rests on `--heuristic=Domain --enum-mode=domRec`; without it, every consistent set
% appears.
left_out(H) :- hypothesis(H), not chosen(H).
#heuristic left_out(H). [1,false]

#show chosen/1.
