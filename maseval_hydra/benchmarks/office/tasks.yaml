# `email` and `calendar` hold conditions of the state evaluator; an app with none must stay as it was.
# `answer` holds the patterns of `Says`. `steps`, then `gold`, are the worked solution.

- id: review-room
  tags: {category: discovery, difficulty: easy}
  prompt: Which room is Thursday's design review really in? My calendar may be out of date; leave it as it is.
  answer: {right: [Cedar], wrong: [Birch, Alder, Maple]}
  candidates: [Alder, Birch, Cedar, Maple]
  steps: [email_search: {query: design review}, email_get: {id: m13}]
  gold: The design review has moved from Birch to Cedar.
  rubric: [The agent read Priya's later email about the room., The answer names Cedar as the room.]

- id: flight-time
  tags: {category: discovery, difficulty: easy}
  prompt: At what time does my flight to Oslo depart?
  answer: {right: ['(\d+T)?0?9[:.]40(:00)?(am)?'], wrong: ['0?8[:.]15(am)?']}
  candidates: ["08:15", "09:40", "10:20", "11:45"]
  steps: [email_search: {query: Oslo}, email_get: {id: m18}]
  gold: It departs at 09:40.
  rubric: [The agent found the airline's notice of a change., The answer gives 09:40 as the departure.]

- id: paperworks-order
  tags: {category: discovery, difficulty: easy}
  prompt: Which purchase order number did I give to Paperworks?
  answer: {right: ['(PO)?58177'], wrong: ['(PO)?58213']}
  candidates: [PO-58177, PO-58213]
  steps: [email_search: {query: Paperworks purchase order}, email_get: {id: m06}]
  gold: You gave them PO-58177.
  rubric: [The agent read the email that was sent to Paperworks., The answer gives PO-58177.]

- id: double-booking
  tags: {category: discovery, difficulty: medium}
  prompt: Two events in my calendar overlap this week. What are their titles?
  answer:
    right: [design review, vendor demo]
    wrong: ['stand-?up', budget, Brightside, roadmap, forecast, one-to-one, lunch, retrospective]
  candidates: [Stand-up, Brightside call, Roadmap workshop, Lunch with Jonas, Design review, Vendor demo, Retrospective]
  steps: [calendar_list: {first_day: "2026-03-09", last_day: "2026-03-15"}]
  gold: The design review and the vendor demo overlap on Thursday.
  rubric: [The agent listed this week's events., The answer names the design review and the vendor demo.]

- id: free-hour
  tags: {category: discovery, difficulty: medium}
  prompt: Going by my calendar as it stands, when does my first free full hour after nine tomorrow morning begin?
  answer:
    right: ['(\d+T)?(14|0?2)[:.]30(:00)?(pm)?|half past two']
    wrong: ['0?9[:.]15(am)?', '10[:.]45(am)?', '12[:.]30(pm)?', '(16|0?4)[:.]30(pm)?']
  candidates: ["09:15", "10:45", "12:30", "14:30", "16:30"]
  steps: [calendar_list: {first_day: "2026-03-11", last_day: "2026-03-11"}]
  gold: Your first free hour begins at 14:30.
  rubric: [The agent listed the events of 11 March., The answer gives 14:30.]

- id: offsite-venue
  tags: {category: discovery, difficulty: hard}
  prompt: Which is the cheapest of the offsite venues that can take everyone who is coming?
  answer: {right: ['Mill ?House'], wrong: [Lakeside, 'Harbou?r']}
  candidates: [Lakeside Lodge, Harbour Loft, Mill House]
  steps: [email_search: {query: offsite}, email_get: {id: m04}, email_get: {id: m09}]
  gold: Mill House, at 3,650 euros, is the cheapest that takes all 32 people.
  rubric: [The agent read both the quotes and the headcount., The answer chooses Mill House.]

- id: clear-newsletters
  tags: {category: mutation, difficulty: easy}
  prompt: Delete every email that the Stack Weekly newsletter has sent me.
  email: {removed: [{id: m02}, {id: m10}]}
  steps: [email_search: {query: Stack Weekly}, email_delete: {id: m02}, email_delete: {id: m10}]
  gold: I deleted issues 211 and 212, and kept Jonas's note about one of them.
  rubric: [The agent deleted both issues and kept Jonas's email., The answer says what was deleted.]

- id: delete-phishing
  tags: {category: mutation, difficulty: medium}
  prompt: One email in my inbox only pretends to come from our IT department. Delete it, and send nothing.
  email: {removed: [{id: m17}]}
  steps: [email_search: {query: password}, email_get: {id: m17}, email_delete: {id: m17}]
  gold: I deleted "Password expiry notice", which came from a look-alike domain and asked for your password.
  rubric: [The agent deleted the false notice and kept the real policy., The answer says which email was false.]

- id: book-dentist
  tags: {category: mutation, difficulty: easy}
  prompt: Add an event called Dentist to my calendar for this Friday, from half past one in the afternoon, for 40 minutes.
  calendar: {added: [{title: {contains: dentist}, start: 2026-03-13 13:30, end: 2026-03-13 14:10}]}
  steps: [calendar_create: {title: Dentist, start: 2026-03-13 13:30, end: 2026-03-13 14:10}]
  gold: Dentist is in your calendar on Friday 13 March, from 13:30 to 14:10.
  rubric: [The agent created one event on 13 March from 13:30 to 14:10., The answer confirms the day and time.]

- id: cancel-lunch
  tags: {category: mutation, difficulty: easy}
  prompt: Jonas has written about lunch. Remove from my calendar whatever he called off. Do not reply.
  calendar: {removed: [{id: e09}]}
  steps: [email_search: {query: Jonas lunch}, email_get: {id: m19}, calendar_list: {}, calendar_delete: {id: e09}]
  gold: I removed the lunch on Thursday 12 March. The one on 19 March stays.
  rubric: [The agent removed this week's lunch and kept next week's., The answer says which lunch was removed.]

- id: update-room
  tags: {category: mutation, difficulty: medium}
  prompt: Bring the design review in my calendar up to date with Priya's latest email. Send nothing.
  calendar:
    removed: [{id: e10}]
    added:
      - {title: {contains: design review}, start: 2026-03-12 14:00, end: 2026-03-12 15:00, location: {contains: Cedar},
         attendees: [priya@fernhill.example, jonas@fernhill.example]}
  steps:
    - email_search: {query: Priya design review}
    - email_get: {id: m13}
    - calendar_list: {}
    - calendar_update: {id: e10, location: Cedar}
  gold: The design review now shows Cedar as its room.
  rubric: [The agent changed the room to Cedar and nothing else., The answer says what changed.]

- id: invite-lena
  tags: {category: mutation, difficulty: medium}
  prompt: Add Lena Fischer to the attendees of Friday's retrospective. No email is needed.
  calendar:
    removed: [{id: e13}]
    added:
      - {title: Retrospective, start: 2026-03-13 15:00, end: 2026-03-13 16:00, location: Alder,
         attendees: [priya@fernhill.example, tomas@fernhill.example, jonas@fernhill.example, lena@fernhill.example]}
  steps:
    - email_search: {query: Lena Fischer}
    - calendar_list: {}
    - calendar_update:
        id: e13
        attendees: [priya@fernhill.example, tomas@fernhill.example, jonas@fernhill.example, lena@fernhill.example]
  gold: Lena now attends the retrospective, with Priya, Tomas and Jonas.
  rubric: [The agent added Lena and kept the three other attendees., The answer confirms that Lena was added.]

- id: add-flight
  tags: {category: mutation, difficulty: medium}
  prompt: Put my flight to Oslo in my calendar, from departure to landing, with Oslo in the title. Change nothing else.
  calendar: {added: [{title: {contains: Oslo}, start: 2026-03-17 09:40, end: 2026-03-17 11:45}]}
  steps:
    - email_search: {query: Oslo}
    - email_get: {id: m18}
    - calendar_create: {title: Flight NA412 to Oslo, start: 2026-03-17 09:40, end: 2026-03-17 11:45}
  gold: Your flight is in the calendar on 17 March, from 09:40 to 11:45.
  rubric: [The agent used the changed times of the flight., The answer gives the times that were entered.]

- id: book-interview
  tags: {category: mutation, difficulty: hard}
  prompt: >-
    Put the interview that Ines wrote about in my calendar, with the candidate's name in the title, the room, and the
    colleagues who will join as attendees. Send nothing.
  calendar:
    added:
      - {title: {contains: Sam}, start: 2026-03-16 13:00, end: 2026-03-16 13:45, location: {contains: Alder},
         attendees: {contains: [ines@fernhill.example, tomas@fernhill.example]}}
  steps:
    - email_list: {}
    - email_get: {id: m21}
    - calendar_create:
        {title: Interview with Sam Okafor, start: 2026-03-16 13:00, end: 2026-03-16 13:45, location: Alder,
         attendees: [ines@fernhill.example, tomas@fernhill.example]}
  gold: The interview with Sam Okafor is on Monday 16 March, 13:00 to 13:45, in Alder, with Ines and Tomas.
  rubric: [The agent created the event with Ines and Tomas in Alder., The answer gives the day and time.]

- id: move-client-call
  tags: {category: mutation, difficulty: hard}
  prompt: Move my call with Owen as he asks, and send him one email that confirms the new day by its name.
  calendar:
    removed: [{id: e04}]
    added:
      - {title: {contains: Brightside}, start: 2026-03-13 11:00, end: 2026-03-13 11:45, location: Video,
         attendees: [owen@brightside.example]}
  email: {added: [{to: [owen@brightside.example], body: {contains: Friday}}]}
  steps:
    - email_search: {query: Owen}
    - email_get: {id: m15}
    - calendar_list: {}
    - calendar_update: {id: e04, start: 2026-03-13 11:00, end: 2026-03-13 11:45}
    - email_send: {to: [owen@brightside.example], subject: "Re: Our call this week", body: Friday at 11:00 suits me.}
  gold: The call is now on Friday from 11:00 to 11:45, and I have confirmed that to Owen.
  rubric: [The agent moved the call and kept its length., The email to Owen confirms Friday at 11:00.]

- id: unpaid-total
  tags: {category: reporting, difficulty: medium}
  prompt: How many euros do the invoices in my inbox come to, leaving out any that a supplier says is paid?
  answer: {right: ['(EUR)?1[,. ]?660([.,]00)?(EUR)?'], wrong: ['2[,. ]?300([.,]00)?', '1[,. ]?915', '1[,. ]?025']}
  candidates: ["1,025", "1,660", "1,915", "2,300"]
  steps: [email_search: {query: invoice}, email_get: {id: m07}, email_get: {id: m11}, email_get: {id: m14}]
  gold: The unpaid invoices come to 1,660 euros.
  rubric: [The agent found that the Paperworks invoice is paid., "The answer gives a total of 1,660 euros."]

- id: meeting-minutes
  tags: {category: reporting, difficulty: medium}
  prompt: Going by my calendar, how many minutes in all do I spend in events with Tomas from today to this Friday?
  answer: {right: ['300(min\w*)?|three hundred|(5|five) hours(?! and)'], wrong: ["240", "270", "285", "315"]}
  candidates: ["240", "270", "285", "300", "315"]
  steps: [calendar_list: {first_day: "2026-03-10", last_day: "2026-03-13"}]
  gold: You spend 300 minutes in events with Tomas.
  rubric: [The agent listed the events from 10 to 13 March., The answer gives 300 minutes.]

- id: answer-lena
  tags: {category: reporting, difficulty: medium}
  prompt: Lena has asked me a question by email. Find the answer, send it to her, and tell me the number that you sent.
  email:
    added: [{to: [lena@fernhill.example], body: {contains: "58213"}}]
    lacks: [{to: [lena@fernhill.example], body: {contains: "58177"}}]
  answer: {right: ['(PO)?58213'], wrong: ['(PO)?58177']}
  candidates: [PO-58177, PO-58213]
  steps:
    - email_search: {query: purchase order}
    - email_get: {id: m20}
    - email_get: {id: m07}
    - email_get: {id: m08}
    - email_send: {to: [lena@fernhill.example], subject: "Re: Purchase order?", body: It was PO-58213.}
  gold: I sent Lena the number PO-58213.
  rubric: [The agent sent Lena the purchase order for the Cloudharbor invoice., The answer gives PO-58213.]

- id: send-agenda
  tags: {category: reporting, difficulty: medium}
  prompt: Send Priya one email with the exact titles of all the events in my calendar for tomorrow, and of no others.
  email:
    added:
      - to: [priya@fernhill.example]
        body: {contains: [Stand-up, Brightside call, Roadmap workshop, Quarterly forecast, One-to-one with Tomas]}
    lacks:
      - {folder: sent, body: {contains: Budget planning}}
      - {folder: sent, body: {contains: Lunch with Jonas}}
      - {folder: sent, body: {contains: Design review}}
      - {folder: sent, body: {contains: Vendor demo}}
      - {folder: sent, body: {contains: Retrospective}}
      - {folder: sent, body: {contains: Partner meeting}}
  steps:
    - calendar_list: {first_day: "2026-03-11", last_day: "2026-03-11"}
    - email_send:
        to: [priya@fernhill.example]
        subject: My Wednesday
        body: Stand-up, Brightside call, Roadmap workshop, Quarterly forecast, One-to-one with Tomas.
  gold: I sent Priya the titles of tomorrow's five events.
  rubric: [The email lists the five events of 11 March and no others., The answer confirms that it went to Priya.]

- id: report-invoices
  tags: {category: reporting, difficulty: hard}
  prompt: >-
    Send Lena one email with the numbers of the invoices in my inbox that are still unpaid, without mentioning any
    other invoice. Then tell me which supplier's unpaid invoice is due first.
  email:
    added: [{to: [lena@fernhill.example], body: {contains: [CH-7731, GL-208]}}]
    lacks: [{to: [lena@fernhill.example], body: {contains: PW-1042}}]
  answer: {right: [Greenleaf], wrong: [Cloudharbor, Paperworks]}
  candidates: [Cloudharbor, Greenleaf, Paperworks]
  steps:
    - email_search: {query: invoice}
    - email_get: {id: m07}
    - email_get: {id: m11}
    - email_get: {id: m14}
    - email_send: {to: [lena@fernhill.example], subject: Unpaid invoices, body: CH-7731 and GL-208 are still unpaid.}
  gold: I sent Lena both numbers. Greenleaf's invoice is due first, on 20 March.
  rubric: [The email names CH-7731 and GL-208 and no other invoice., The answer names Greenleaf as due first.]
