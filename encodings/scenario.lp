% What an extension of `explain` or `count` may read. Names are strings.
% Input:  _point(V,T,L)          literal L says that V is true at its relevant time T
%         _next(V,T,U)           U is V's next relevant time after T
%         _doubt(File,Line,L)    literal L says that this unreliable observation is true
% Output: point(V,T), holds(V,T), surprise(V,B,T,U), discarded(File,Line), and as facts
%         stamp(T,Text)          on a clock, time T is the ISO 8601 Text
% Run:    reasoner facts cats.scn > facts.lp, then
%         python -m clingo 0 --heuristic=Domain --enum-mode=domRec --project facts.lp
%             clauses.lp minimal.lp surprises.lp scenario.lp
#defined _point/3. #defined _next/3. #defined _doubt/3. #defined stamp/2.

point(V,T) :- _point(V,T,_).
holds(V,T) :- _point(V,T,L), _true(L).
surprise(V,true,T,U) :- _next(V,T,U), holds(V,T), not holds(V,U).
surprise(V,false,T,U) :- _next(V,T,U), not holds(V,T), holds(V,U).
discarded(File,Line) :- _doubt(File,Line,L), _true(-L).

#show surprise/4. #show discarded/2.
