% Tell apart the histories that an extension can tell apart, so that each is weighed once.
% Input:  _watch(E,V)     element E stands for variable V being true
% Output: _in(E)
#defined _watch/2.

_in(E) :- _watch(E,V), _true(V).
