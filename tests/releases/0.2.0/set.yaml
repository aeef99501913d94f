format: 1
name: 核心
k: 2
judge:
  name: text
  version: '2'
stores:
  ines:
    memories:
      - id: m1
        text: Lives in Porto
        time: '2026-01-05'
        valid_to: '2026-03-03'
      - id: m2
        text: Lives in Ghent
        time: '2026-03-03'
        supersedes: m1
        sources: [s1]
        kind: fact
      - id: m3
        text: Plays the oboe
        time: '2026-01-06'
    shared:
      - id: t1
        text: The shop closes on Sundays
  李雷:
    memories:
      - id: m1
        text: 对花生过敏 (allergic to peanuts)
        time: '2026-02-01'
      - id: m2
        text: Живёт в Казани
        time: '2026-02-02'
cases:
  - id: home-town
    store: ines
    question: Who lives in Ghent?
    time: '2026-04-01'
    tags: [changed-fact]
    expect:
      stored:
        - any: [Ghent, Gent]
      recalled:
        - id: m2
      sources: [s1]
  - id: forgotten
    store: ines
    question: Who plays the oboe?
    forget: [m3]
    split: confirm
    expect:
      not_stored: [oboe]
      not_recalled: [oboe]
      not_in_answer: [oboe]
  - id: 过敏
    store: 李雷
    question: 我对什么过敏？
    query: allergic to peanuts
    k: 1
    history:
      - text: 你好
      - role: assistant
        text: 你好！
    neighbours: [ines]
    expect:
      recalled: [花生]
      not_recalled: [Ghent]
  - id: never-told
    store: 李雷
    question: Как зовут мою кошку?
    open: true
    expect:
      recalled: [Мурка]
