var OUT = "daily";
load("lib/daily.js");
print(db[OUT].count()); // left
