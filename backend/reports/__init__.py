"""「AI 用量」: rounds as a list, a chart and a spreadsheet, for a person, a key's owner or a super admin."""
