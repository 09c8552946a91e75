% Extension: latest change first. Put change off for as long as the observations allow.
% Input:  surprise(V,X,T,U)   V had the value X at T, and no longer at U
% Run:    reasoner explain cats.scn --with latest

% A higher priority is minimised first: fewest changes due by the earliest time, then by the next.
#minimize { 1@-U,V : surprise(V,_,_,U) }.
