import { expect, test } from "vitest"
import { effectByName } from "./name-meanings.ts"

const NAMES = {
  read:
    "check_eligibility open browser.open open_url scroll_down page_up go_back visit_page can_send_mms run_speed_test " +
    "get_refund refund_status refund_quote bookSearch get_check_in_time 打开网页 退款试算 转账记录",
  write:
    "open_account send_money check_in top_up find_and_replace get_or_create_user cancel_search update_status " +
    "disconnect_vpn bash 充值 查询并取消",
}

test.each(Object.entries(NAMES))("these names %s", (effect, names) => {
  expect(names.split(" ").filter((name) => effectByName(name) !== effect)).toEqual([])
})
