% Spell each answer set's elements as a cost vector, 30 bits to a level. Python fetches that in one
% call, several times faster than it walks the atoms.
% Input:  _in(E)          element E is in the set
%         _levels(N)      no element is above 30*N - 1
% Run:    with `--opt-mode=enum`, which computes costs and minimises nothing
#defined _in/1.

#minimize { 2**(E\30)@E/30,E : _in(E); 0@0..N-1 : _levels(N) }.
