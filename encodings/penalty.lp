% Extension: Sandewall's penalties. Keep the candidates whose changes cost least in sum.
% Input:  surprise(V,X,T,U)   V had the value X at T, and no longer at U
%         penalty(V,W)        from a file of yours, as in `penalty("a",5).`; otherwise 1
% Run:    reasoner explain cats.scn --with penalty --with penalties.lp
#defined penalty/2.

#minimize { W,V,T : surprise(V,_,T,_), penalty(V,W);
            1,V,T : surprise(V,_,T,_), not penalty(V,_) }.
