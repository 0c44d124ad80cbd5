easy:
  - id: order-total
    sample: true
    prompt: order.txt says what was ordered, and prices.txt what things cost. What does the order cost, in euros?
    files:
      order.txt: "37 hinges\n"
      prices.txt: "bolt 0.45 euros\nhinge 3.85 euros\nlatch 6.20 euros\n"
    steps: [read: order.txt, read: prices.txt, calculate: 37 * 3.85]
    answer: 142.45
    wrong: [16.65, 229.4]
  - id: share-the-cabin
    prompt: The people in guests.txt share the cost in booking.txt equally. How many euros does each pay?
    files:
      guests.txt: "Anouk\nBram\nChidi\nDara\nEmil\nFarah\n"
      booking.txt: "Cabin by the lake, three nights. Total: 1038 euros.\n"
    steps: [read: guests.txt, read: booking.txt, calculate: 1038 / 6]
    answer: 173
    wrong: [207.6, 346]
  - id: convert-invoice
    prompt: Convert the total in invoice.txt to euros at the rate in rates.txt. How many euros is it?
    files:
      invoice.txt: "Translation of a manual. Total: 640 GBP\n"
      rates.txt: "1 USD = 0.91 EUR\n1 GBP = 1.17 EUR\n"
    steps: [read: invoice.txt, read: rates.txt, calculate: 640 * 1.17]
    answer: 748.8
    wrong: [547.01, 582.4]
  - id: common-day
    prompt: Each file under team/ lists the days on which one person is free. On which day are they all free?
    form: DAY
    files:
      team/gita.txt: "free: Monday, Wednesday, Thursday\n"
      team/hugo.txt: "free: Tuesday, Thursday, Friday\n"
      team/isla.txt: "free: Monday, Tuesday, Thursday\n"
    steps: [grep: free]
    answer: Thursday
    wrong: [Monday, Tuesday, Wednesday, Friday]
  - id: meter-readings
    prompt: Using meter.txt and tariff.txt, what did the electricity used in March cost, in euros?
    files:
      meter.txt: "end of January 20110 kWh\nend of February 20480 kWh\nend of March 20795 kWh\n"
      tariff.txt: "0.28 euros per kWh. No standing charge.\n"
    steps: [read: meter.txt, read: tariff.txt, calculate: (20795 - 20480) * 0.28]
    answer: 88.2
    wrong: [103.6, 191.8]
medium:
  - id: travel-claim
    sample: true
    prompt: Apply policy.txt to claim.txt. How many euros are paid back?
    files:
      policy.txt: "Hotels: up to 110 euros a night.\nDriving: 0.32 euros per km.\nParking fines are never paid.\n"
      claim.txt: "Hotel: 3 nights at 128 euros\nDrove 415 km\nParking fine: 45 euros\n"
    steps: [read: policy.txt, read: claim.txt, calculate: 3 * 110 + 415 * 0.32]
    answer: 462.8
    wrong: [507.8, 516.8, 561.8]
  - id: route-the-ticket
    prompt: Follow routing.txt for ticket.txt. Who should get the ticket today? Give the first name.
    form: NAME
    files:
      routing.txt: "Find the service's team in services.txt. The ticket goes to the team's lead in teams.txt, or to the deputy if away.txt lists the lead.\n"
      ticket.txt: "The ledger service rejects refunds.\n"
      services.txt: "search: team Birch\nledger: team Alder\n"
      teams.txt: "Alder: lead Yusuf, deputy Wanda\nBirch: lead Zofia, deputy Viggo\n"
      away.txt: "Away today: Viggo, Yusuf\n"
    steps: [read: routing.txt, read: ticket.txt, read: services.txt, read: teams.txt, read: away.txt]
    answer: Wanda
    wrong: [Yusuf, Zofia, Viggo]
  - id: merge-reports
    prompt: Each file under branches/ reports a branch's sales. What are the total sales in euros? Mind the units.
    files:
      branches/north.txt: "Sales: 48250 euros\n"
      branches/south.txt: "Sales: 61.4 (in thousands of euros)\n"
      branches/west.txt: "Sales: 1290 units at 35 euros each\n"
    steps: [grep: Sales, calculate: 48250 + 61.4 * 1000 + 1290 * 35]
    answer: 154800
    wrong: [49601.4, 110940]
  - id: best-quote
    prompt: What is the lowest total, in euros with delivery, at which one supplier under quotes/ can fill need.txt?
    files:
      need.txt: "240 tiles within 10 days\n"
      quotes/kiln.txt: "2.10 euros a tile, delivery 60 euros, 7 days\n"
      quotes/slate.txt: "1.80 euros a tile, delivery 40 euros, 15 days\n"
      quotes/terra.txt: "2.30 euros a tile, free delivery, 5 days\n"
    steps: [read: need.txt, grep: tile, calculate: "min(240 * 2.10 + 60, 240 * 2.30)"]
    answer: 552
    wrong: [472, 504, 564]
  - id: scale-the-recipe
    prompt: Using recipe.txt, party.txt and pantry.txt, how many more grams of flour must be bought?
    files:
      recipe.txt: "Flatbread for 4: 350 g flour, 200 g yoghurt\n"
      party.txt: "26 invited, of whom 4 have declined. The cook does not eat.\n"
      pantry.txt: "flour 0.6 kg\nyoghurt 1 kg\n"
    steps: [read: recipe.txt, read: party.txt, read: pantry.txt, calculate: 350 / 4 * (26 - 4) - 600]
    answer: 1325
    wrong: [1675, 1925]
hard:
  - id: critical-path
    prompt: >-
      The files under plan/ give each job's length and what it must wait for. Any number of jobs can run at once. How many
      days does the whole project take at the least?
    files:
      plan/design.txt: "survey: 3 days\ndrawings: 6 days, after survey\n"
      plan/office.txt: "permit: 12 days, after survey\ninspection: 2 days, after roof and wiring\n"
      plan/site.txt: "timber: 8 days, after drawings\nframe: 7 days, after permit and timber\nroof: 4 days, after frame\nwiring: 5 days, after frame\n"
    steps: [grep: days, calculate: "3 + max(12, 6 + 8) + 7 + max(4, 5) + 2"]
    answer: 31
    wrong: [29, 30, 47]
  - id: reconcile-payments
    prompt: Follow how-to.txt. How many euros are still owed in all?
    files:
      how-to.txt: "Take invoices.csv, apply credits.txt, and subtract the settled payments in bank.csv. A reference that appears twice is one payment.\n"
      invoices.csv: "invoice,euros\nA1,1480\nA2,925\nA3,2260\n"
      credits.txt: "A3 is reduced by 15%.\n"
      bank.csv: "reference,invoice,euros,status\nP7,A1,1000,settled\nP7,A1,1000,settled\nP8,A2,925,bounced\nP9,A3,1200,settled\n"
    steps: [read: how-to.txt, read: invoices.csv, read: credits.txt, read: bank.csv,
            calculate: 1480 + 925 + 2260 * 0.85 - 1000 - 1200]
    answer: 2126
    wrong: [1126, 1201, 2465]
  - id: three-time-zones
    prompt: >-
      Each file under people/ gives a person's time zone and free hours in local time. At which whole hour UTC, from 0 to
      23, can the earliest one-hour call with all of them start?
    files:
      people/lior.txt: "zone UTC+2, free 09:00-12:00 and 15:00-19:00\n"
      people/mae.txt: "zone UTC-4, free 08:00-10:00 and 11:00-14:00\n"
      people/nuno.txt: "zone UTC+0, free 09:00-13:00 and 14:00-18:00\n"
    steps: [grep: zone, calculate: "max(15 - 2, 11 + 4, 14)"]
    answer: 15
    wrong: [9, 12, 13, 14]
  - id: parts-to-order
    prompt: >-
      build.txt says what to make, bom.txt what each thing is made of, and stock.txt what is at hand. Use finished
      assemblies from stock first. How many screws must be ordered?
    files:
      build.txt: "14 carts\n"
      bom.txt: "cart: 1 frame, 4 wheels, 6 screws\nframe: 4 bars, 12 screws\nwheel: 1 rim, 3 screws\n"
      stock.txt: "frames 5\nwheels 20\nscrews 85\n"
    steps: [read: build.txt, read: bom.txt, read: stock.txt, calculate: 14 * 6 + (14 - 5) * 12 + (14 * 4 - 20) * 3 - 85]
    answer: 215
    wrong: [300, 335, 420]
  - id: overtime-pay
    prompt: Using the files under payroll/, what is Tove's gross pay for the week, in euros?
    files:
      payroll/rules.txt: "Hours past 8 in a day are paid at 1.5 times the rate. All Sunday hours are paid at twice the rate instead. Corrections replace the timesheet.\n"
      payroll/staff.txt: "Tove grade B\nUma grade C\n"
      payroll/rates.txt: "grade B 22 euros an hour\ngrade C 26 euros an hour\n"
      payroll/timesheet.txt: "Tove: Monday 8, Tuesday 11, Thursday 7, Sunday 9\nUma: Monday 9\n"
      payroll/corrections.txt: "Tove: Thursday 10\n"
    steps: [glob: payroll/*, grep: ., calculate: 22 * (8 * 3 + (3 + 2) * 1.5 + 9 * 2)]
    answer: 1089
    wrong: [836, 1001, 1100]
