easy:
  - id: change-due
    sample: true
    prompt: Noor buys 3 notebooks at 4 euros each and a pen at 2 euros, and pays with 20 euros. How many euros is the change?
    answer: 6
    wrong: [8, 14]
  - id: weekday-ahead
    prompt: Today is a Friday. What day of the week is it 17 days from now?
    form: DAY
    answer: Monday
    wrong: [Sunday, Tuesday]
  - id: shortest-of-three
    prompt: Pia is taller than Ravi. Sol is shorter than Ravi. Who is the shortest?
    form: NAME
    answer: Sol
    wrong: [Pia, Ravi]
  - id: fence-posts
    prompt: A straight fence is 36 metres long, with a post every 4 metres and at both ends. How many posts has it?
    answer: 10
    wrong: [8, 9]
  - id: next-term
    prompt: In the sequence 5, 11, 23, 47, each term is twice the one before, plus one. What is the sixth term?
    answer: 191
    wrong: [95, 190]
medium:
  - id: two-pumps
    sample: true
    prompt: One pump fills a tank in 30 minutes and another in 45. How many minutes do they take together?
    answer: 18
    wrong: [15, 37.5]
  - id: price-before
    prompt: A coat's price was raised by 25%, and then cut by 40%. It now costs 96 euros. How many euros did it cost at first?
    answer: 128
    wrong: [120, 160]
  - id: round-trip
    prompt: A van drives to a depot at 40 km/h and back by the same road at 60 km/h. What is its average speed in km/h?
    answer: 48
    wrong: [50, 52]
  - id: trace-the-loop
    prompt: |-
      What does this Python program print?

      total = 0
      for n in range(2, 12, 3):
          if n % 2 == 0:
              total += n
          else:
              total *= 2
      print(total)
    answer: 24
    wrong: [12, 26]
  - id: who-has-the-dog
    prompt: >-
      Ada, Ben, Cleo and Dov each keep a different one of a cat, a dog, a newt and an owl. Ada keeps neither the owl nor
      the dog. Ben keeps the cat or the newt. Cleo does not keep the owl. Who keeps the dog?
    form: NAME
    answer: Cleo
    wrong: [Ada, Ben, Dov]
hard:
  - id: three-remainders
    sample: true
    prompt: >-
      What is the smallest positive whole number that leaves 3 when divided by 7, 4 when divided by 9, and 2 when divided
      by 11?
    answer: 409
    wrong: [31, 346]
  - id: positive-test
    prompt: >-
      2% of parts are faulty. A test flags 90% of faulty parts and 5% of good ones. What percentage of flagged parts are
      faulty, rounded to a whole number?
    answer: 27
    wrong: [18, 90]
  - id: one-true-statement
    prompt: >-
      One of four people took the key. Ivo says "Jun took it." Jun says "Lea took it." Kai says "I did not take it." Lea
      says "Jun is lying." Exactly one of them tells the truth. Who took it?
    form: NAME
    answer: Kai
    wrong: [Ivo, Jun, Lea]
  - id: blocked-grid
    prompt: >-
      A robot goes from (0, 0) to (5, 4) in steps of one unit right or up. It may not touch (2, 2). How many different
      paths can it take?
    answer: 66
    wrong: [60, 126]
  - id: no-double-ones
    prompt: How many strings of 9 binary digits start with a zero and never have two ones side by side?
    answer: 55
    wrong: [34, 89]
