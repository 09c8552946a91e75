% Predicates of a user's own, with names that an encoding might also want. It rules out that a fell.
formula(lazy).
value(lazy, "a").
next(V, T, U) :- point(V, T), point(V, U), T < U.
literal(F, V, T, true) :- formula(F), value(F, V), point(V, T).
reading(F, V, T, B) :- literal(F, V, T, B), holds(V, T).
persistence(V, B, T, U) :- next(V, T, U), reading(_, V, T, B), reading(_, V, U, B).
satisfied(F) :- value(F, V), persistence(V, true, _, _).
:- formula(F), not satisfied(F).
