% Prune sets of hypotheses that are plainly not maximal. Where none makes a claim, this is all that
% maximality takes.
% Input:  unclaiming(H)  nothing but its groups can keep H out
% Never use this with an extension, whose constraints may keep a hypothesis out too.
#defined unclaiming/1.

filled(N) :- at_most_one(N,H), chosen(H).
:- unclaiming(H), left_out(H), not filled(N) : at_most_one(N,H).
