% Number the persistence axioms, so that one search serves both papers.
% Input:  default(D,V,X,T,U)  default D is this axiom, which then needs no next/3
% Output: given_up(D)
#defined default/5.

persistence(V,X,T,U) :- default(_,V,X,T,U).
given_up(D) :- default(D,V,X,T,U), surprise(V,X,T,U).

% Answer sets that give up the same defaults are one answer, under `--project`.
#project given_up/1.
