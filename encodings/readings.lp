% Unreliable observations. Trust in one is given up, like persistence, only where it has to be.
% Input:  reading(C,File,Line)  C has the literals of the observation on that line
% Output: discarded(File,Line)  it is taken to be wrong
#defined reading/3.

wrong(C) :- reading(C,_,_), not satisfied(C).
discarded(File,Line) :- reading(C,File,Line), wrong(C).
#heuristic wrong(C). [1,false]

#show discarded/2.
