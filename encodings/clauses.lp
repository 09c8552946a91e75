% The models of a set of clauses, one per answer set.
% Input:  _variable(V)    V >= 2 is a variable; V and -V are its literals, and 1 is always true
%         _clause(C,L)    literal L is in clause C
% Output: _true(L)        literal L holds
% Internal names start with `_`, so that an extension may use any other.
#defined _variable/1. #defined _clause/2.

% Generate
{ _true(V) } :- _variable(V).

% Define
_true(1).
_true(-V) :- _variable(V), not _true(V).

% Test
_satisfied(C) :- _clause(C,L), _true(L).
:- _clause(C,_), not _satisfied(C).
