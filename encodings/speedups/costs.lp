% The cheapest answer set, for parts with too many to list.
% Input:  cost(D,W)      giving up default D costs W; if W is negative, keeping it costs -W
%         cost(V,T,X,W)  it costs W for V to have the value X at T
#defined cost/2. #defined cost/4.

#minimize { W,D : cost(D,W), W > 0, given_up(D);
           -W,D : cost(D,W), W < 0, not given_up(D);
            W,V,T : cost(V,T,X,W), holds(V,T,X) }.
