% A Boolean point needs no cardinality constraint. Its one atom comes ready ground, as a choice,
% along with the clauses that have only Booleans.
% Input:  boolean(T)    in place of point(2,T), with the values 0 and 1
%         holds(2,T,1)  that atom
#defined boolean/1.

holds(2,T,0) :- boolean(T), not holds(2,T,1).
