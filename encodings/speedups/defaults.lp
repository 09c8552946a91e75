% Number what the core encodings minimise, so that one search serves both papers.
% Input:  default(D,V,X,T,U)  default D is this persistence axiom, which then needs no next/3
%         default(D,C)        D is trust in the reading C, or the inclusion of the hypothesis C
% Output: given_up(D)
#defined default/5. #defined default/2. #defined surprise/4. #defined wrong/1. #defined left_out/1.

persistence(V,X,T,U) :- default(_,V,X,T,U).
given_up(D) :- default(D,V,X,T,U), surprise(V,X,T,U).
given_up(D) :- default(D,C), wrong(C).
given_up(D) :- default(D,H), left_out(H).

% Answer sets that give up the same defaults are one answer, under `--project`.
#project given_up/1.
