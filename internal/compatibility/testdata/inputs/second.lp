min x + v
st
 supply: x + v >= 1
end
