% Number the other things that are given up only where they must be, as axioms.lp does.
% Input:  default(D,C)  default D is trust in the reading C, or the inclusion of the hypothesis C
% Output: given_up(D)
#defined default/2. #defined wrong/1. #defined left_out/1.

given_up(D) :- default(D,C), wrong(C).
given_up(D) :- default(D,H), left_out(H).

#project given_up/1.
