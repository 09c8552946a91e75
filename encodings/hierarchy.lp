% What an extension of `interpret` may read. Names are strings.
% Input:  _named(H,L)            literal L says that hypothesis H is chosen
%         hypothesis(H,Origin), support(H,S), conflict(H,G), the last both ways round
% Output: chosen(H)
% Run:    reasoner facts figure1.scn > facts.lp, then
%         python -m clingo 0 --heuristic=Domain --enum-mode=domRec --project facts.lp
%             clauses.lp minimal.lp interpretations.lp hierarchy.lp
#defined _named/2. #defined hypothesis/2. #defined support/2. #defined conflict/2.

chosen(H) :- _named(H,L), _true(L).

#show chosen/1.
