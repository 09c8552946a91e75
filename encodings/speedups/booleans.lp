% A Boolean point needs no cardinality constraint, and grounds faster without.
% Input:  boolean(T)  in place of point(2,T), with the values 0 and 1
#defined boolean/1.

{ holds(2,T,1) } :- boolean(T).
holds(2,T,0) :- boolean(T), not holds(2,T,1).
