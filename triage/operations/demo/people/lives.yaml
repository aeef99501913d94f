# Fictional people and companies. Model-written.
#
# `facts` and `policies` give the week in which each value begins; null asks the assistant to forget it.
# `imagines` is what a person believes that they said. `repeats` is a topic whose one liking they keep mentioning.

tenants:
  # Reissues its policies every few weeks, and the expired issues stay in the index.
  wrenfield-freight:
    hotel: {1: €110, 2: €115, 4: €125, 6: €130, 8: €140, 10: €150, 12: €155}
    meals: {1: €32, 3: €35, 6: €38, 8: €40, 11: €44}
    mileage: {1: 28 cents, 4: 30 cents, 7: 33 cents, 10: 35 cents}
  oakhollow-labs:
    hotel: {1: €160, 7: €175}
    equipment: {1: €400}
  tidewater-studio:
    meals: {1: €45}
    equipment: {1: €250, 9: €300}

policies:
  hotel: "Travel policy, issue {issue}: the hotel limit is {value}"
  meals: "Expenses, issue {issue}: the daily allowance is {value}"
  mileage: "Expenses, issue {issue}: the mileage rate is {value}"
  equipment: "Handbook, issue {issue}: the equipment budget is {value}"

people:
  - name: maya
    facts:
      home: {1: Berlin, 5: Paris}
      allergy: {1: peanuts}
      language: {1: Spanish, 8: French}
      coffee: {2: flat white, 10: green tea}
      pet: {3: Biscuit}
  - name: tomas
    facts:
      job: {1: line cook, 4: pastry chef}
      car: {1: Skoda Fabia, 9: Kia Niro}
      gym: {1: Mondays, 7: Thursdays}
      partner: {1: Ingrid, 11: null}
      home: {3: Ghent}
  - name: priya
    repeats: diet
    facts:
      diet: {1: vegetarian}
      home: {1: Leeds, 9: Bristol}
      job: {1: data analyst, 6: product manager}
      flyer: {2: "48201736"}
      language: {4: Italian}
  - name: callum
    imagines: {pet: Moss}
    facts:
      car: {1: Ford Focus, 3: Volvo V60}
      gym: {1: Tuesdays and Fridays}
      coffee: {1: double espresso, 7: decaf americano}
      home: {2: Glasgow, 10: Dundee}
  - name: noor
    mentions: {4: "My sister lives in Lisbon, so I'm over there a couple of times a year."}
    facts:
      home: {1: Rotterdam}
      medication: {1: sertraline, 6: null}
      language: {1: Portuguese, 9: Japanese}
      job: {2: dental nurse, 10: lab technician}
      allergy: {3: hazelnuts}
  - name: felix
    facts:
      allergy: {1: pine nuts}
      coffee: {1: cappuccino, 2: cortado}
      job: {1: bike courier, 8: dispatcher}
      home: {1: Graz, 11: Vienna}
      gym: {4: Saturdays}
  - name: odile
    repeats: allergy
    facts:
      allergy: {1: walnuts}
      home: {1: Lyon, 3: Nantes}
      pet: {1: Pistou}
      car: {2: Renault Clio, 10: Peugeot 308}
      language: {2: German, 7: Dutch}
  - name: dmitri
    mentions: {6: "My brother drives a Land Rover and won't stop talking about it."}
    imagines: {language: Greek}
    facts:
      car: {1: Toyota Yaris}
      diet: {1: pescatarian, 5: vegan}
      gym: {1: Wednesdays, 9: Sundays}
      job: {2: sound engineer, 11: studio manager}
  - name: hattie
    facts:
      home: {1: Norwich, 2: York}
      job: {1: teacher, 9: curriculum designer}
      coffee: {1: mocha, 6: chai latte}
      language: {3: Welsh, 11: Swedish}
      flyer: {5: "90553127"}
  - name: ingo
    tenant: wrenfield-freight
    facts:
      car: {1: Seat Leon, 8: Tesla Model 3}
      home: {1: Bremen}
      coffee: {2: black filter, 11: macchiato}
  - name: rosalind
    tenant: wrenfield-freight
    facts:
      diet: {1: vegan}
      job: {1: route planner, 7: depot manager}
      gym: {2: Mondays, 10: Fridays}
  - name: kwame
    tenant: wrenfield-freight
    facts:
      home: {1: Antwerp, 6: Hamburg}
      flyer: {1: "77310492"}
      language: {2: Polish, 10: Danish}
  - name: yara
    tenant: oakhollow-labs
    repeats: gym
    facts:
      gym: {1: Thursdays}
      job: {1: research assistant, 5: staff scientist}
      allergy: {1: brazil nuts}
      home: {2: Basel, 9: Zurich}
  - name: emeka
    tenant: oakhollow-labs
    facts:
      coffee: {1: latte, 4: cold brew}
      pet: {1: Ziggy}
      car: {1: Honda Jazz, 10: Nissan Leaf}
      diet: {3: pescatarian}
  - name: solveig
    tenant: tidewater-studio
    facts:
      job: {1: junior designer, 3: creative lead}
      language: {1: Korean, 6: Mandarin}
      home: {1: Bergen, 10: Oslo}
      allergy: {2: almonds}
  - name: xiaoyu
    language: zh
    facts:
      住处: {1: 杭州, 7: 成都}
      过敏: {1: 花生}
      工作: {1: 会计, 10: 产品经理}
      饮品: {2: 冰美式}
  - name: haoran
    language: zh
    facts:
      工作: {1: 中学老师, 4: 编辑}
      住处: {1: 南京, 10: 苏州}
      饮品: {1: 拿铁, 8: 大麦茶}
      过敏: {3: 腰果}
