% Spell what each answer set gives up as a cost vector, 30 bits to a level. Python fetches that in
% one call, several times faster than it walks the atoms.
% Input:  given_up(D)  as in axioms.lp and defaults.lp
%         levels(N)    no default is above 30*N - 1
% Run:    with `--opt-mode=enum`, which computes costs and minimises nothing
#defined levels/1.

#minimize { 2**(D\30)@D/30,D : given_up(D); 0@0..N-1 : levels(N) }.
