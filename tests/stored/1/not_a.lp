% Cat a is too lazy to have gone out.
:- surprise("a", true, _, _).
