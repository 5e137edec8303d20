"""How far behind npm are our dependencies?"""
