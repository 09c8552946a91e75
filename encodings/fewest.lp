% Extension: keep the candidates with the fewest surprises.
% Input:  surprise(V,X,T,U)   V had the value X at T, and no longer at U
%         discarded(File,Line)  an unreliable observation taken as false counts as one too
% Run:    reasoner explain cats.scn --with fewest

#minimize { 1,V,T : surprise(V,_,T,_); 1,File,Line,discarded : discarded(File,Line) }.
