easy:
  - id: long-product
    sample: true
    prompt: Use the calculator to multiply 4817 by 263.
    uses: calculate
    steps: [calculate: 4817 * 263]
    answer: 1266871
    wrong: [1266771, 1267871]
  - id: square-root
    prompt: Use the calculator to find the square root of 7458361.
    uses: calculate
    steps: [calculate: sqrt(7458361)]
    answer: 2731
    wrong: [2729, 2741]
  - id: listening-port
    prompt: Read server.ini. On which port does the web server listen?
    files:
      server.ini: "[database]\nport = 5544\n\n[web]\nhost = 0.0.0.0\nport = 8431\n"
    steps: [read: server.ini]
    answer: 8431
    wrong: [5544, 8080]
  - id: count-markdown
    prompt: How many files in this project, in any folder, have a name that ends in .md?
    files: {README.md: Start here., docs/install.md: Unpack it., docs/api/calls.md: Three calls., docs/logo.svg: <svg/>,
            docs/faq.md: Ask away., notes.txt: See README.md., md/build.py: pass}
    steps: [glob: "*.md"]
    answer: 4
    wrong: [3, 5]
  - id: find-definition
    prompt: Search this project. Which file defines the function parse_ticket?
    form: PATH
    files:
      app.py: "from intake import parse_ticket\n\nprint(parse_ticket('a|b'))\n"
      intake.py: "def parse_ticket(line):\n    return line.split('|')\n"
      tickets.py: "def parse_tickets(lines):\n    return list(lines)\n"
    steps: [grep: 'def parse_ticket\(']
    answer: intake.py
    wrong: [app.py, tickets.py]
medium:
  - id: overridden-timeout
    sample: true
    prompt: Read config/README.txt and what it points to. What timeout, in seconds, is in force in production?
    files:
      config/README.txt: "base.conf is read first, then the file named after the environment. Later values win.\n"
      config/base.conf: "timeout = 30\nretries = 2\n"
      config/production.conf: "# timeout = 90\ntimeout = 75\n"
      config/staging.conf: "timeout = 10\n"
    steps: [read: config/README.txt, read: config/base.conf, read: config/production.conf]
    answer: 75
    wrong: [10, 30, 90]
  - id: count-errors
    prompt: How many lines in the files under logs/ have the level ERROR? The level is the second word of a line.
    files:
      logs/mon.log: "08:01 INFO started\n08:15 ERROR disk full\n08:16 WARN last ERROR was retried\n09:40 ERROR disk full\n"
      logs/tue.log: "07:58 INFO no ERROR overnight\n11:02 ERROR timeout\n11:03 ERROR timeout\n12:30 ERROR bad input\n"
      archive/sun.log: "10:00 ERROR old fault\n"
    steps: [grep: '^\S+ ERROR']
    answer: 5
    wrong: [6, 7, 8]
  - id: compound-interest
    prompt: >-
      Use the calculator. 2400 euros earn 3.5% a year, compounded yearly. What is the balance after 7 years, in euros,
      rounded to the cent?
    uses: calculate
    steps: [calculate: "round(2400 * 1.035 ** 7, 2)"]
    answer: 3053.47
    wrong: [2988, 653.47]
  - id: moved-rota
    prompt: Start at rota.txt. Who is on call on Thursday? Give the first name.
    form: NAME
    files:
      rota.txt: "Out of date. The rota now lives in ops/on-call.txt.\nWednesday Marek\nThursday Ines\n"
      ops/on-call.txt: "Wednesday Ines\nThursday Odile\nFriday Marek\n"
    steps: [read: rota.txt, read: ops/on-call.txt]
    answer: Odile
    wrong: [Ines, Marek]
  - id: cheapest-in-stock
    prompt: Each file under parts/ describes a pump. Which model is the cheapest of those in stock?
    form: MODEL
    files:
      parts/a.txt: "model Heron\nprice 210\nstock 4\n"
      parts/b.txt: "model Grebe\nprice 145\nstock 0\n"
      parts/c.txt: "model Avocet\nprice 189\nstock 12\n"
      parts/d.txt: "model Dunlin\nprice 1120\nstock 2\n"
    steps: [grep: model|price|stock]
    answer: Avocet
    wrong: [Heron, Grebe, Dunlin]
hard:
  - id: nested-includes
    sample: true
    prompt: >-
      Start at main.conf. An `include` line stands for the whole text of that file, lines that start with # are ignored,
      and the last value of a setting wins. What is the value of workers?
    files:
      main.conf: "workers = 2\ninclude site.conf\n# include burst.conf\ninclude logging.conf\n"
      site.conf: "include region.conf\nworkers = 14\ninclude quota.conf\n"
      region.conf: "workers = 24\n"
      quota.conf: "memory = 512\nworkers = 11\n"
      logging.conf: "level = info\nlog_workers = 3\n"
      burst.conf: "workers = 64\n"
    steps: [read: main.conf, read: site.conf, read: quota.conf, read: logging.conf]
    answer: 11
    wrong: [2, 3, 14, 24, 64]
  - id: unused-function
    prompt: One function that helpers.py defines is called nowhere in this project. Which? Give its bare name.
    form: NAME
    files:
      helpers.py: "def trim(s):\n    return s.strip()\n\ndef shout(s):\n    return trim(s).upper()\n\ndef mask(s):\n    return '*' * len(s)\n\ndef wrap(s):\n    return f'[{s}]'\n"
      main.py: "from helpers import mask, shout\n\n# mask(name) was too much\nprint(shout('hi'))\n"
      jobs/night.py: "import helpers\n\nprint(helpers.wrap('done'))\n"
    steps: [read: helpers.py, grep: '(trim|shout|mask|wrap)\(']
    answer: mask
    wrong: [trim, shout, wrap]
  - id: locked-out
    prompt: >-
      Across the files under auth/, how many different users had a failed login and no successful one later? Files are
      named by day, and their lines are in order of time.
    files:
      auth/day1.log: "FAIL ana\nOK ana\nFAIL bo\nOK cy\nFAIL di\n"
      auth/day2.log: "FAIL cy\nOK di\nFAIL bo\nFAIL ed\nOK flo\n"
      auth/day3.log: "OK ed\nFAIL ana\nOK flo\n"
    steps: [grep: FAIL|OK]
    answer: 3
    wrong: [1, 5, 7]
  - id: loan-payment
    prompt: >-
      Use the calculator. A loan of 18500 euros is repaid in 48 equal payments at the end of each month, at 0.55%
      interest a month. What is each payment, in euros, rounded to the cent?
    uses: calculate
    steps: [calculate: "round(18500 * 0.0055 / (1 - 1.0055 ** -48), 2)"]
    answer: 439.58
    wrong: [385.42, 487.17]
  - id: broken-link
    prompt: >-
      The pages under wiki/ link to one another as [[NAME]], which means wiki/NAME.txt. Of the pages that can be reached
      from wiki/home.txt, one links to a page that does not exist. What is the NAME of the missing page?
    form: NAME
    files:
      wiki/home.txt: "See [[garden]] and [[kitchen]].\n"
      wiki/garden.txt: "Back [[home]], or on to the [[shed]].\n"
      wiki/kitchen.txt: "Herbs come from the [[garden]].\n"
      wiki/shed.txt: "Tools hang here. Jars are in the [[cellar]].\n"
      wiki/draft.txt: "Some day: the [[attic]].\n"
    steps: [glob: wiki/*, grep: '\[\[']
    answer: cellar
    wrong: [attic, shed, draft]
