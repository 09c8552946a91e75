% Tell apart the histories that an extension can tell apart, so that each is weighed once.
% Input:  watched(D,V,T,X)  report it as default D given up when V has the value X at T
#defined watched/4.

given_up(D) :- watched(D,V,T,X), holds(V,T,X).
