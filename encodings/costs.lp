% The cheapest answer set, for parts with too many to list.
% Input:  _element_cost(E,W)  having element E costs W
%         _literal_cost(L,W)  making literal L true costs W
#defined _element_cost/2. #defined _literal_cost/2. #defined _in/1.

#minimize { W,element,E : _element_cost(E,W), _in(E);
            W,literal,L : _literal_cost(L,W), _true(L) }.
