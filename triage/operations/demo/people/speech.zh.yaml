# How the Chinese speakers put things, in the shape of speech.en.yaml. Model-written.

topics:
  住处:
    clause: 我住在{value}
    states: ["我住在{value}，以后推荐地方就按这里来。", "先说一下，我住在{value}。"]
    changes: ["我上周搬到{value}了，还在收拾东西。", "跟你说一声，我们全家搬到{value}了。"]
    asks: [周末附近有什么好去处？, 本地这几天天气怎么样？, 附近有适合散步的公园吗？, 推荐一个周边一日游吧。]
    likes: [逛本地夜市, 在公园散步, 周末逛公园]
  工作:
    clause: 我是一名{value}
    states: ["我是一名{value}，平时挺忙的。", "我是一名{value}。"]
    changes: ["我转行做{value}了，下周入职。", "有个好消息，我转行做{value}了！"]
    asks: [帮我写一句简历的开头。, 明天见新同事，帮我想个自我介绍。, 工作之余想进修，学点什么好？]
    likes: [和同事工作, 聊职业和工作]
  过敏:
    clause: 我对{value}过敏
    states: ["我对{value}过敏，推荐吃的要注意。", "{value}我一点都不能碰，一吃就起疹子。"]
    asks: [推荐几样好吃的零食吧。, 想做个简单的甜品，做什么好？, 朋友来家里，准备什么点心？]
    likes: [甜品, 广式点心]
  饮品:
    clause: 我平时都喝{value}
    states: ["我平时都喝{value}。"]
    changes: ["我最近改喝{value}了。", "{old}喝腻了，现在只要{value}。"]
    asks: [同事要点下午茶，我点什么饮料？, 帮我点杯喝的，老样子。]
    likes: [下午茶, 奶茶饮料]

likes: ["我很喜欢{}。", "对了，我特别喜欢{}。", "我一直喜欢{}。"]
small_talk: [讲个笑话吧？, 晚上总是睡不着怎么办？, 帮我写一条请假消息。, 米饭怎么煮才不夹生？, 绿萝叶子发黄是怎么回事？]
remarks: [今天地铁特别挤。, 我又把钥匙忘在家里了。]
thanks: [谢谢！, 好的，谢谢你还记得。]

corrections:
  wrong: ["不对，{clause}，之前跟你说过的。", "你记错了，不是{wrong}，{clause}。", "怎么还是{wrong}？我告诉过你，{clause}。"]
  missing: ["我不是说过吗，{clause}。", "你又忘了，{clause}。", "我好像跟你说过，{clause}。"]
  asked: ["怎么又问一遍？{clause}。"]
  bare: [这个我早就告诉过你了。, 你怎么又忘了？]
  deleted: [不是让你忘掉这件事吗？]
comments:
  memory: ["{clause}", "说过了，{clause}。"]
  other: [回答太简单了。, 没什么用。]
