// What people and the demo's characters say in the README's pictures.

/** A user's line, and the model's reply. A command has none, since a hook answers it. */
export type Exchange = [line: string, reply?: string];

export interface Chat {
  character: 'wren' | 'otto' | 'iris';
  user: string;
  exchanges: Exchange[];
}

export interface Scene {
  lang: 'en' | 'zh';
  platform: 'telegram' | 'qq';
  /** Oldest first. The last is the one that is open. */
  chats: Chat[];
}

export const SCENES: Scene[] = [
  {
    lang: 'en',
    platform: 'telegram',
    chats: [
      { character: 'iris', user: 'Priya', exchanges: [['Any luck with the island?', 'It moved again. Or I had the chart upside down.']] },
      { character: 'otto', user: 'Tomas', exchanges: [['Will the ferry sail tomorrow?', 'Not in this wind. Bring a book.']] },
      { character: 'wren', user: 'Sam', exchanges: [['/fortune']] },
      { character: 'otto', user: 'June', exchanges: [['How many steps to the lamp?', 'A hundred and fourteen. More in winter.']] },
      {
        character: 'wren',
        user: 'Alex',
        exchanges: [
          [
            "Can't sleep. My cello exam is on Friday.",
            'Chamomile for you, then. Play me the hard part. <cue trust="+2" memory="Alex has a cello exam on Friday."/>',
          ],
          ['Thanks for listening. That helped.', 'It was better than you think. Even the gulls kept quiet.'],
          ['A gift for you: blue sea glass.', 'Oh! It goes in the window. Tell me how Friday goes?'],
        ],
      },
    ],
  },
  {
    lang: 'zh',
    platform: 'qq',
    chats: [
      { character: 'iris', user: '南星', exchanges: [['那座岛找到了吗？', '它又挪地方了。也可能是我把海图拿反了。']] },
      { character: 'otto', user: '大川', exchanges: [['明天渡船开吗？', '这么大的风，开不了。']] },
      { character: 'wren', user: '柚子', exchanges: [['运势']] },
      { character: 'otto', user: '小鹿', exchanges: [['灯塔有多少级台阶？', '一百一十四。冬天爬着更多。']] },
      {
        character: 'wren',
        user: '阿澄',
        exchanges: [
          [
            '睡不着，周五要考大提琴。',
            '那今晚不给你喝浓茶了。来杯菊花，把最难的那段拉给我听听。<cue trust="+2" memory="阿澄周五要考大提琴。"/>',
          ],
          ['谢谢你听我拉完，好受多了。', '比你自己想的好多啦，连海鸥都没插嘴。'],
          ['送你一块蓝色的海玻璃。', '呀，我要摆在窗台上！周五考完，记得来告诉我。'],
        ],
      },
    ],
  },
];
