\ The factory makes chairs and tables over two months, and sends them to the carrier.
Minimize
 cost: 20 chairs1 + 22 chairs2 + 55 tables1 + 58 tables2 + 18 overtime1 + 18 overtime2
   + 1.5 storedChairs + 4 storedTables
Subject To
 hours1: chairs1 + 2.5 tables1 - overtime1 <= 400
 hours2: chairs2 + 2.5 tables2 - overtime2 <= 320
 chairStock1: chairs1 - storedChairs - sentChairs1 = 0
 chairStock2: chairs2 + storedChairs - sentChairs2 = 0
 tableStock1: tables1 - storedTables - sentTables1 = 0
 tableStock2: tables2 + storedTables - sentTables2 = 0
 \ Special orders go straight to the shops.
 special: specialOrders - 0.1 tables1 - 0.1 tables2 <= 0
Bounds
 overtime1 <= 60
 overtime2 <= 60
End
