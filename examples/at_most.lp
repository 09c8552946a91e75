% No more than k things change, and each change is named.
#const k = 1.
:- #count { V : surprise(V, _, _, _) } > k.
#show broke(V) : surprise(V, true, _, _).
