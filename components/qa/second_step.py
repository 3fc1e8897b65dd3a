async def second_step(search, query, first, limit):
    return first[:limit], [query]
