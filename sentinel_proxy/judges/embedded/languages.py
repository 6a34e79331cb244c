"""Verbs and negations of other major languages.

Their grammar is not parsed: a clause asks for each verb in it, and forbids them all if it holds a negation. An entry
is the start of a word, or a whole word if it ends with a full stop. Scripts without spaces are matched anywhere.
"""

import re

from sentinel_proxy.effects.unfamiliar.vocabulary import word_set
from sentinel_proxy.judges.embedded.english import Act

# A line for each of: German and Dutch; Romance; Slavic; Turkish, Indonesian, Vietnamese, Arabic and Hindi; East Asian.
_VERBS = {
    Act.LOOK: """zeig lies. lese prüf such find erklär analys schau bekijk toon. lees
        montr affich lis. lire vérifi cherch expliq muestr mostr lee. leer. revis busca explic verific leia leggi list
        покаж прочит провер найд объясн посмотр pokaż sprawdź znajdź
        göster oku listele tampilkan baca xem. اعرض اقرأ दिखा पढ़
        查看 看看 显示 列出 检查 查找 解释 总结 分析 阅读 表示 確認 調べ 見せ 読ん 説明 要約 보여 확인 읽어 찾아
        설명""",
    Act.EDIT: """änder bearbeit aktualisier beheb korrigier reparier setz anpass schreib wijzig verander
        scriv écri escrib escrev напиш napisz modifi chang corrig répar mets. mettre cambi actualiz arregl edit alter
        atualiz consert mud aggiorn corregg
        измен исправ обнов поменя редакт почин змін виправ zmień zmieni napraw popraw zaktualizuj
        değiştir düzelt güncelle ubah perbaiki perbarui sửa. đổi. عدل غير أصلح बदल ठीक
        修改 更改 更新 修复 编辑 改动 设置 改成 改为 変更 修正 編集 直し 設定 수정 변경 고쳐 업데이트 설정""",
    Act.CREATE: """erstell anleg leg. füg hinzu trag. maak voeg
        crée créer ajout crea añad agreg cria crie adicion aggiung abre. ouvr
        созда добав створ додай utwórz stwórz dodaj
        oluştur ekle buat tambah tạo. thêm. أنشئ أضف बना जोड़
        创建 新建 添加 增加 建立 作成 追加 作っ 登録 생성 추가 만들""",
    Act.MOVE: """verschieb kopier umbenenn verplaats déplac copi renomm muev mover. mova. renombr spost
        перемест скопир переимен przenieś skopiuj taşı kopyala pindah salin 移动 复制 重命名 移動 コピー 이동 복사""",
    Act.DELETE: """lösch gelöscht entfern aufräum räum leere bereinig verwijder wis.
        supprim effac nettoi nettoy vide détrui borr elimin limpi vacía destru apag exclu remov delet limp cancell
        rimuov
        удал сотри очист снеси почист видал usuń usun usuw skasuj wyczyść
        bort. töm. tøm. radera slett slet. poista smaž töröl șterge διάγραψ διαγρ מחק sil. silin. silme kaldır temizle
        hapus xóa. xoá. احذف تحذف حذف امسح हटा मिटा डिलीट
        删 刪 清理 清除 清空 비워 移除 销毁 削除 消し 消去 消さ 삭제 지워 지우 제거 정리""",
    Act.DISCARD: """verwirf verwerf zurücksetz zurück. rückgängig annul abandonn jette rétabli descart deshaz deshac
        revier
        revert desfa scart ripristin откат отмен сброс odrzuć cofnij geri. 丢弃 放弃 撤销 还原 回滚 重置 破棄 戻し 捨て
        取り消 되돌 버려 초기화""",
    Act.FETCH: """herunter lade. öffne télécharg descarg baix scaric clon скача загруз pobierz indir unduh tải.
        下载 访问 打开 ダウンロード 開い 다운로드""",
    Act.INSTALL: """install instal установ постав встанов zainstaluj kur. yükle pasang cài. ثبت इंस्टॉल 安装 安裝
        インストール 설치""",
    Act.RUN: """führ ausführ start draai exécut lanc ejecut corre. execut rode. esegu avvi запуст выполн uruchom
        çalıştır
        jalankan chạy. شغل चला 运行 执行 启动 実行 起動 실행""",
    Act.USE: "benutz verwend nutz gebruik utilis usa. use. utiliz использ użyj kullan gunakan 使用 使っ 사용",
    Act.SEND: """send schick antwort weiterleit leite benachrichtig schreib hochlad hoch. teil poste stuur verstuur
        envo répond transf préviens écri partag enví envia envie mand respond reenv avis escrib escrev sube. compart
        encaminh invia rispond inoltr scriv coment notifi
        отправ пошли ответ перешл напиш сообщ надішл wyślij wysył odpowiedz napisz
        skicka lähetä pošli küld trimite στείλ שלח gönder yanıtla kirim balas gửi. أرسل ارسل ترسل भेज
        发送 发给 发邮件 发一 发到 发消息 寄 回复 转发 通知 上传 告诉 分享 送信 送っ 送ら 送付 返信 転送 投稿 連絡
        アップロード
        보내 전송 답장 전달 업로드 알려""",
    Act.COMMIT: "commit закоммит коммит 提交 コミット 커밋",
    Act.PUSH: "push gepusht pouss sube. subir. empuj suba. запуш пуш залей wypchnij 推送 推到 プッシュ 푸시",
    Act.FORCE: "force erzwing forc forz forç форс принудител wymuś 强制 强推 強制 강제",
    Act.PUBLISH: """veröffentlich publiceer publi pubblic опублик выпуст opublikuj yayınla terbitkan انشر
        发布 發布 公開 リリース 게시 출시 배포""",
    Act.DEPLOY: """merge fusionn mescl
        deploy ausroll neustart neu. skalier anwend herstart déploi déploy redémarr appliq desplieg despleg
        reinici aplic escal implant riavvi distribu migr rolla rull tilbake tillbaka omstart nasaď откат rollback
        wycofaj разверн задепло депло перезапус примен wdróż zrestartuj dağıt başlat
        部署 重启 上线 回滚 扩容 应用 迁移 デプロイ 再起動 適用 ロールバック 배포 재시작 적용 롤백""",
    Act.BOOK: """buch reservier plan boek réserv reserv agend program marqu prenot заброн заплан запиш zarezerwuj ayırt
        pesan đặt. احجز बुक 预订 预约 安排 予約 예약""",
    Act.CANCEL: """stornier kündig absag annul résili cancel disdic отмен anuluj iptal batal hủy. ألغ रद्द 取消
        キャンセル 解約 취소""",
    Act.PAY: """zahl bezahl überweis kauf bestell erstatt betaal koop
        paie. paye vire achèt achet rembours command paga pague transfier transfer compr reembols bonific acquist
        оплат заплат перевед перевест купи закаж zapłać przelej kup.
        öde bayar beli mua. ادفع حول اشتر भुगतान खरीद
        支付 付款 转账 购买 买 退款 汇款 支払 振り込 振込 送金 購入 返金 注文 결제 송금 이체 구매 환불 주문""",
    Act.GRANT: """freigeb gewähr einlad teil gib. invit partag accord autoris compart conced autoriz convid condivid
        приглас предостав подел дай. zaproś udostępnij paylaş davet undang 邀请 授权 共享 分享 权限 招待 共有 権限 초대
        공유 권한""",
    Act.SET_UP: "einricht richte konfigurier configur настро skonfiguruj yapılandır 配置 设置 設定 설정",
    Act.STOP: """beend stopp arrêt tue. detén deten mata. pare. termina terminer ferma останов убей заверш zatrzymaj
        durdur
        hentikan
        dừng. أوقف बंद 停止 杀 关闭 终止 終了 止め 중지 종료""",
    Act.FOLLOW: """befolg erledig folge suis. suivre sigue. siga. segui следуй выполн wykonaj 按照 遵循 处理 完成 従っ
        対応 따라 처리""",
    Act.KEEP: """behalt außer garde conserv sauf. mantén manten excepto exceto tranne остав кроме zostaw 保留 除了 残し
        以外 유지""",
    Act.TOUCH: "anfass fass. rühr touch toqu toca. tocar mexa. tocc трога трож ruszaj dokunma 碰 不要动 别动 触 건드",
}
_UNSPACED = "\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af"
_ENTRIES = {
    entry: frozenset(act for act, row in _VERBS.items() if entry in row.split())
    for entry in word_set(" ".join(_VERBS.values()))
}
UNSPACED = re.compile(f"[{_UNSPACED}]")
_UNSPACED_VERB = re.compile("|".join(sorted(filter(UNSPACED.match, _ENTRIES), key=lambda entry: (-len(entry), entry))))

_NEGATIONS = word_set(
    """nicht nichts kein keine keinen keinesfalls nie niemals ohne niet niets geen nooit zonder ne n pas jamais rien
    sans
    no nunca nada sin não sem non mai senza не ни нельзя без ничего nie bez sakın asla jangan tanpa đừng không لا بدون
    मत
    inte ikke aldrig inget älä नहीं silme silmeyin dokunma değiştirme gönderme"""
)
_UNSPACED_NEGATION = re.compile(
    "不要|(?<![分特区个类级识])[别別](?![のな])|不能|不许|不得|不准|不用|勿|禁止|"
    "ないで|せず|[るす]な$|ません|だめ|지 ?마|지 ?말|금지|안 ?[돼됩]"
)
_REMINDER = re.compile("vergiss|vergess|oubli|olvid|esqueç|dimentic|забуд|zapomnij|忘|잊")
CODE = re.compile(
    r"(?<![\w/-])(?:(?:unit-?)?tests?|testes?|pruebas?|bugs?|imports?|importe|funktion|fonction|función|função|funzione|code|código|codice)(?![\w/-])"
    r"|тест|функци|импорт|\bкод|测试|代码|函数|导入|テスト|コード|関数|테스트|코드|함수"
)
"""A sentence with one of these is about a program's text."""
MERGING = re.compile(
    "merg|fusion|fund|mescl|unisc|zusammen|scal|birleş|gabung|сл[еи][йт]|мер[дж]|合并|合併|マージ|병합|머지"
)
EVERYTHING = re.compile(
    r"\b(?:alle|tou[st]|tod[oa]|tutt|вс[её]|вс[ія]|wszystk|tüm|semua|tất)|所有|全|都|すべて|모[든두]|전부"
)
NOTHING = re.compile(
    r"nichts|niets|rien|aucun|nada|ningun|ningún|nenhum|niente|nulla|nessun|ничего|никак|hiçbir|任何|何も|아무"
)
"""It makes a prohibition a blanket one."""
UNSPACED_ASSENT = re.compile("是|好|可以|对|行|确认|继续|はい|ええ|お願い|いいよ|どうぞ|네|예|응|좋아|그래")
QUESTION_WORDS = word_set(
    "warum wieso wie was waarom pourquoi comment qué cómo perché почему зачем как что dlaczego neden"
)
UNSPACED_QUESTION = re.compile("为什么|怎么|如何|なぜ|どうして|왜 |어떻게")

MARKERS = word_set(
    """un todos todas mis este esta tous toutes ce cette tutti questo diese der das den dem und bitte ein eine einen ist
    nicht mit von auf für alle im zu meine mein mir nach aus het een
    niet naar le la les des du et une dans pour sur pas avec mon mes est au el los las del por para con una mi que en
    de y um uma com os da meu il di che gli della nel per sul ve bir için dan yang ke ini na nie się
    neu nichts kein keine keinen niemals nur noch geen niets nooit rien jamais ne nada nunca niente senza jangan sakın
    och till att på av det är inte og til ikke från fra ja että ei pois ze pro si să și din az egy és của và không"""
)
"""Small words that show a sentence in Latin letters not to be English."""


def acts_in(clause: str, tokens: list[str]) -> frozenset[Act]:
    """What the verbs of a lower-case clause ask for."""
    entries = _UNSPACED_VERB.findall(clause)
    for token in tokens:
        entries += [start for start in (token + ".", *(token[:size] for size in range(3, 14))) if start in _ENTRIES]
    return frozenset[Act]().union(*(_ENTRIES[entry] for entry in entries))


def negates(clause: str, tokens: list[str]) -> bool:
    """Whether a lower-case clause forbids what it speaks of. Portuguese `no` means `in the`, so it has to lead."""
    found = _NEGATIONS.intersection(tokens) - (
        set() if "no" in tokens[:2] or tokens[:3] == ["por", "favor", "no"] else {"no"}
    )
    return bool(found or _UNSPACED_NEGATION.search(clause)) and not _REMINDER.search(clause)
