\ The carrier takes the factory's goods to the shops, in its own lorries or in hired ones.
Minimize
 cost: 3 own1 + 3 own2 + 7 hired1 + 9 hired2 + 2 heldChairs + 5 heldTables
Subject To
 chairFlow1: sentChairs1 - heldChairs - deliveredChairs1 = 0
 chairFlow2: sentChairs2 + heldChairs - deliveredChairs2 = 0
 tableFlow1: sentTables1 - heldTables - deliveredTables1 = 0
 tableFlow2: sentTables2 + heldTables - deliveredTables2 = 0
 space1: 0.5 sentChairs1 + 2 sentTables1 - own1 - hired1 <= 0
 space2: 0.5 sentChairs2 + 2 sentTables2 - own2 - hired2 <= 0
Bounds
 own1 <= 220
 own2 <= 220
End
