% Subset-minimal sets of elements, one per answer set. Both methods rest on this: an element is a
% persistence axiom that is given up, or a hypothesis that is left out.
% Input:  _in(E)          element E is in the set, as another encoding defines it
% Run:    with `0 --heuristic=Domain --enum-mode=domRec`; without, every possible set appears
#defined _in/1.

% Try false first, so that an element is only ever in because the rest leaves no choice.
#heuristic _in(E). [1,false]

% Answer sets with the same elements are one answer, under `--project`.
#project _in/1.
