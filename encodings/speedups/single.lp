% Give up at most one default. Among statements that clash, one enumeration then finds each that
% the clash needs, where asking about them in turn would take a call for each.

:- 2 { given_up(D) }.
