% Prune sets of hypotheses that are plainly not maximal. Where none makes a claim, this is all that
% maximality takes, and plain enumeration lists the interpretations.
% Input:  unclaiming(H)  nothing but a conflict can keep H out
% Never use this with an extension, whose constraints may keep a hypothesis out too.
#defined unclaiming/1.

opposed(H) :- conflict(H,G), chosen(G).
opposed(G) :- conflict(H,G), chosen(H).
:- unclaiming(H), left_out(H), not opposed(H).
