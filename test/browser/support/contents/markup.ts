/** Were any of this to run or load, `window.injected` would be set, or the page would ask for `/injected…`. */
export const MARKUP = {
  html: `<script>window.injected = 1</script><img src="/injected.png" onerror="window.injected = 1"><b>not bold</b>`,
  markdown:
    "# A heading\n\n**bold**, `code` and a list:\n\n- ![an image](https://images.invalid/injected.png)\n" +
    "- [a link](javascript:window.injected=1)\n\n| a | b |\n| - | - |\n| 1 | 2 |\n\n```html\n<i>fenced</i>\n```",
  breakout: `</script></textarea></style><!-- "'><svg onload="window.injected = 1"><iframe src="/injected"></iframe>`,
}

/** A conversation with `text` wherever a run can hold some. Its refund breaks rules, so that findings quote it too. */
export const markupConversation = (text) => ({
  system: text,
  user: "<i>user</i>",
  outcome: true,
  turns: [
    {
      say: text,
      calls: [
        { tool: "<b>lookup</b>", args: { [text]: text }, result: text },
        { tool: "send_email", args: { body: text }, error: text },
        { tool: "refund", args: { order_id: text }, result: { note: text } },
      ],
      reply: text,
    },
  ],
})
